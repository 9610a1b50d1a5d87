add_subdirectory(arithmetic)

lanefuzz_layer(executor
    SOURCES executor.c grid.c heap.c interpreter.c launch.c link.c machine.c repeats.c report.c shadow.c table.c
            trace.c warp.c
            checkers/async.c checkers/cells.c checkers/conflicts.c checkers/divergence.c checkers/events.c checkers/holdings.c
            checkers/knowledge.c checkers/lifetimes.c checkers/order.c checkers/phases.c checkers/races.c
            checkers/rows.c checkers/timelines.c checkers/transfers.c checkers/written.c
            decode/decode.c decode/optimize.c decode/order.c decode/unset.c decode/uses.c
            instructions/async.c instructions/atomic.c instructions/avx512.c instructions/barrier.c
            instructions/bounds.c instructions/branch.c instructions/builtins.c instructions/bulk.c
            instructions/call.c instructions/cluster.c instructions/collective.c instructions/compute.c
            instructions/copy.c instructions/mbarrier.c instructions/memory.c instructions/print.c
            instructions/stack.c instructions/stray.c instructions/surface.c instructions/tensor.c
            instructions/texture.c
            matrix/chains.c matrix/common.c matrix/descriptor.c matrix/fragments.c matrix/in_flight.c
            matrix/ldmatrix.c matrix/mma.c matrix/product.c matrix/tcgen05.c matrix/tensor_memory.c matrix/wgmma.c
            matrix/wmma.c
            native/barrier.c native/control.c native/native.c native/pure.c native/words.c native/x86.c
            operands/moves.c operands/operands.c operands/special.c operands/variables.c
    USES lanefuzz_arithmetic lanefuzz_case)

# Loops over lanes must become vector code, as wide as the arithmetic's, and must not become calls of memcpy.
if(NOT LANEFUZZ_SANITIZE)
    target_compile_options(lanefuzz_executor PRIVATE -O3 $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
    set_source_files_properties(instructions/texture.c PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-ffp-contract=off")
endif()
