/* Burns the given milliseconds of CPU time in its own code. */
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
    clock_t until = (argc > 1 ? atol(argv[1]) : 50) * (CLOCKS_PER_SEC / 1000);
    volatile unsigned sum = 0;
    while (clock() < until)
        for (unsigned i = 0; i < 200000; i++)
            sum += 2 * i;
    return sum == 1;
}
