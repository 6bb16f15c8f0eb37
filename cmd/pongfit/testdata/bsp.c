/* Prints an emitted BSP model's cost: bsp PROCS FLOPS PUTS BYTES */
#include <stdio.h>
#include <stdlib.h>

double pongfit_bsp_cost(int procs, double flops, double puts, double bytes);

int main(int argc, char **argv) {
    if (argc == 5)
        printf("%.17g\n", pongfit_bsp_cost(atoi(argv[1]), atof(argv[2]), atof(argv[3]), atof(argv[4])));
    return argc != 5;
}
