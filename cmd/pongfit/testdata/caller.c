/* Prints what an emitted model says for each size given: caller SRC DST SIZE... */
#include <stdio.h>
#include <stdlib.h>

double smpi_bandwidth_factor(double size);
double smpi_latency_factor(double size);
double pongfit_time(const char *src, const char *dst, double size);

int main(int argc, char **argv) {
    for (int i = 3; i < argc; i++) {
        double size = atof(argv[i]);
        printf("%.17g %.17g %.17g\n", pongfit_time(argv[1], argv[2], size), smpi_latency_factor(size), smpi_bandwidth_factor(size));
    }
    return 0;
}
