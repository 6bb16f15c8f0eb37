/* Prints 20,000 draws of an emitted sampler as CSV: sampler SIZE LEVEL */
#include <stdio.h>
#include <stdlib.h>

double pongfit_sample(double size, double level, double u);

int main(int argc, char **argv) {
    for (int i = 0; argc == 3 && i < 20000; i++)
        printf("%.17g\n", pongfit_sample(atof(argv[1]), atof(argv[2]), rand() / (RAND_MAX + 1.0)));
    return argc != 3;
}
