#!/usr/bin/env bash
# A drafted target builds and runs as it is.
source "$ROOT/tests/lib.sh"
cp "$ROOT/tests/build/kernels.cu" .

run 0 "$LANEFUZZ" init kernels.cu -- -DWITH_BUG
says 'has 5 kernels'
says 'lanefuzz build -o kernels_target kernels_target.cu -- -DWITH_BUG'
holds kernels_target.cu 'real \*in = lf_input\(real, "in", n\); // CHECK'
holds kernels_target.cu 'real \*out = lf_inout\('
holds kernels_target.cu 'lf_block_up_to\("block", 1, 64\)'
holds kernels_target.cu 'lf_grid_over\("grid", block, width, height, 1\)'

run 0 "$LANEFUZZ" build -o kernels_target kernels_target.cu -- -DWITH_BUG
replay=("$LANEFUZZ" replay kernels_target --backend cpu --set block.x=32 --set n=40 --set width=40 --target)
for kernel in scale gather brighten stage; do
    run 0 "${replay[@]}" $kernel
done
run 1 "${replay[@]}" unchecked --json
verdict out-of-bounds

echo '// my edit' >>kernels_target.cu
run 2 "$LANEFUZZ" init kernels.cu
holds kernels_target.cu 'my edit'
echo 'int main() {}' >empty.cu
run 2 "$LANEFUZZ" init empty.cu
says 'no __global__ function'
