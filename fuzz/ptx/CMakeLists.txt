# Each file of the instrumenter's runtime becomes a string, ptx_runtime_NAME.
set(strings "")
foreach(name assert checks doubts free launch launch_buffer malloc)
    set(path "${CMAKE_CURRENT_SOURCE_DIR}/instrument/runtime/${name}.ptx")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
    string(APPEND strings "const char ptx_runtime_${name}[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT runtime_strings.c CONTENT "${strings}")

lanefuzz_layer(ptx
    SOURCES
        "${CMAKE_CURRENT_BINARY_DIR}/runtime_strings.c"
        instrument/accesses.c
        instrument/barriers.c
        instrument/bounds.c
        instrument/calls.c
        instrument/definitions.c
        instrument/doubts.c
        instrument/explain.c
        instrument/functions.c
        instrument/groups.c
        instrument/instrumenter.c
        instrument/loops.c
        instrument/objects.c
        instrument/origins.c
        instrument/parts.c
        instrument/probes.c
        instrument/rewriter.c
        instrument/runtime.c
        instrument/trends.c
        module.c
        opcodes.c
        parse/constants.c
        parse/functions.c
        parse/initializers.c
        parse/instructions.c
        parse/lexer.c
        parse/locations.c
        parse/names.c
        parse/numbering.c
        parse/parser.c
        parse/scopes.c
        parse/variables.c
        printer.c signs.c tiles.c
    USES lanefuzz_base)
