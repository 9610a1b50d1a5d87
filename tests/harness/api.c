// The API as a target in plain C uses and misuses it, with a kernel given as PTX.
#include <lanefuzz.h>

enum { COUNT = 8 };

// Never run.
int main(void)
{
    return 3;
}

static void increment(int threads, const int *in, int *out)
{
    lf_launch("increment", (dim3){1, 1, 1}, (dim3){threads, 1, 1}, 0, (void *[]){&in, &out});
}

static void increment_serial(const int *in, int *out)
{
    for (int i = 0; i < COUNT; i++)
        out[i] = in[i] + 1;
}

LF_TARGET(draws)
{
    const int64_t any = lf_int("any", -5, 5), size = lf_size("size", 3, 100),
                  power = lf_pow2("power", 3, 100);
    const int64_t multiple = lf_multiple("multiple", 1, 100, 12);
    const double real = lf_real("real", 0.5, 2);
    lf_assume(any != 5);
    const dim3 block = lf_block_up_to("block", 2, 64), grid = lf_grid_over("grid", block, size, 1, 1);
    printf("drew %d %d %d %d %g block %u,%u,%u grid %u,%u,%u\n", (int)any, (int)size, (int)power,
           (int)multiple, real, block.x, block.y, block.z, grid.x, grid.y, grid.z);
}

LF_TARGET(launch)
{
    int *in = lf_input(int, "in", COUNT), *out = lf_output(int, "out", COUNT);
    lf_input(float3, "empty", 0);
    lf_fill(in + COUNT, -7, -7);
    lf_check(lf_host(in + 3) == lf_host(in) + 3 && lf_host(in)[3] == -7, "the host copy is not filled");
    lf_ignore(out + COUNT - 1, lf_int("ignored", 0, 1));
    increment((int)lf_size("threads", 1, 64), in, out);
    increment_serial(lf_host(in), lf_host(out));
    lf_check(*lf_result(out) == -6, "the result is %d", *lf_result(out));
}

LF_TARGET(tolerance)
{
    int *in = lf_input(int, "in", COUNT), *out = lf_output(int, "out", COUNT);
    lf_tolerance(out, 0, lf_real("abs", 0, 2));
    increment(COUNT, in, out);
    memcpy(lf_host(out), lf_host(in), COUNT * sizeof *in);
}

LF_TARGET(input_upload)
{
    int *in = lf_input(int, "in", COUNT), *out = lf_output(int, "out", COUNT);
    lf_host(in)[2] = 1000;
    if (lf_int("upload", 0, 1))
        lf_upload(in);
    increment(COUNT, in, out);
    increment_serial(lf_host(in), lf_host(out));
}

LF_TARGET(inout_upload)
{
    int *both = lf_inout(int, "both", COUNT);
    lf_host(both)[2] = 1000;
    if (lf_int("upload", 0, 1))
        lf_upload(both);
    increment(COUNT, both, both);
    increment_serial(lf_host(both), lf_host(both));
}

// This changes the host copy before the launch too, and rightly without an upload.
LF_TARGET(reference_first)
{
    int *both = lf_inout(int, "both", COUNT);
    increment_serial(lf_host(both), lf_host(both));
    increment((int)lf_size("threads", 1, COUNT), both, both);
}

LF_TARGET(refusal)
{
    if (lf_int("odd", 0, 1))
        exit(1);
}

LF_TARGET(misuse)
{
    int *in = lf_input(int, "in", COUNT);
    switch (lf_int("way", 0, 11)) {
    case 0:
        lf_int("way", 0, 1);
        break;
    case 1:
        lf_pow2("power", 5, 7);
        break;
    case 2:
        lf_block("block", 4);
        break;
    case 3:
        lf_size("a name that is longer than any case file could ever hold", 0, 1);
        break;
    case 4:
        lf_output(float, "in", 1);
        break;
    case 5:
        lf_output(float, "out", -1);
        break;
    case 6:
        lf_upload(in + COUNT + 1);
        break;
    case 7:
        lf_upload(lf_host(in));
        break;
    case 8:
        lf_fill(in, 0.25, 0.75);
        break;
    case 9:
        lf_ignore(in + 1, COUNT);
        break;
    case 10:
        lf_tolerance(in, -1, 0);
        break;
    default:
        lf_launch("decrement", (dim3){1, 1, 1}, (dim3){1, 1, 1}, 0, NULL);
    }
}
