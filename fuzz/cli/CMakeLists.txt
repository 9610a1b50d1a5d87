add_executable(lanefuzz
    build/binaries.c
    build/build.c
    build/flags.c
    build/libraries.c
    build/link.c
    build/objects.c
    build/plan.c
    build/provenance.c
    build/toolchain.c
    build/words.c
    build_command.c
    doctor_command.c
    init/draft.c
    init/kernels.c
    init/tokens.c
    init_command.c
    campaign_text.c
    fuzz_command.c
    status_command.c
    command.c
    finding_text.c
    main.c
    minimize_command.c
    program_target.c
    python_tool.c
    replay/formats.c
    replay/suite.c
    replay_command.c
    run_command.c
    run_result.c
    suppressed_text.c
    triage_command.c
    corpus/add.c
    corpus/prune.c
    corpus_command.c
    export/export.c
    export/python.c
    report/charts.c
    report/sources.c
    report/style.c
    report_command.c
    options.c
)
target_compile_definitions(lanefuzz PRIVATE LANEFUZZ_VERSION="${PROJECT_VERSION}")
target_link_libraries(lanefuzz PRIVATE lanefuzz_campaign lanefuzz_intercept OpenMP::OpenMP_C)
target_link_libraries(lanefuzz PRIVATE CUDA::toolkit) # its headers, for the version

# The sources that `triage --export` hands out. The library only checks that the new ones compile.
set(standalone_files
    base/detour.h base/error.c base/error.h base/host.c base/host.h base/memory.c base/memory.h base/random.h
    base/text.c base/text.h case/input.h
    cli/export/standalone.c cli/export/standalone.h cli/export/standalone_buffers.c
    harness/api/structured.c harness/api/structured.h
    oracle/data.c oracle/data.h oracle/items.h oracle/scalars.c oracle/scalars.h oracle/structures.c
    oracle/structures.h include/lanefuzz.h include/lanefuzz_pool.h)
set(standalone_folder "${PROJECT_BINARY_DIR}/lib/lanefuzz/standalone")
foreach(file IN LISTS standalone_files)
    cmake_path(GET file PARENT_PATH folder)
    file(MAKE_DIRECTORY "${standalone_folder}/${folder}")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/fuzz/${file}" "${standalone_folder}/${file}" SYMBOLIC)
    install(FILES ../${file} DESTINATION lib/lanefuzz/standalone/${folder})
endforeach()
list(JOIN standalone_files "\",\"" standalone_files)
set_source_files_properties(export/export.c PROPERTIES COMPILE_DEFINITIONS
                            "LANEFUZZ_STANDALONE_FILES=\"${standalone_files}\"")
add_library(lanefuzz_standalone OBJECT export/standalone.c export/standalone_buffers.c)
target_link_libraries(lanefuzz_standalone PRIVATE lanefuzz_base CUDA::toolkit)
