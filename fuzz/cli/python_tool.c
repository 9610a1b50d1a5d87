#include "cli/python_tool.h"

#include "base/installation.h"
#include "base/process.h"
#include "protocol/python_file.h"

char *python_tool_run(struct arena *arena, const char *const *arguments, struct error *error)
{
    const char *script = words_adopt(arena, installation_find("lib/lanefuzz/python/tool.py", error));
    if (!script)
        return NULL;
    struct words command = {0};
    WORDS_ADD(arena, &command, python_interpreter(), "-Wignore", script);
    words_add_all(arena, &command, arguments);
    char *output = NULL;
    int status = 0;
    if (!process_run(&(struct process_settings){.arguments = command.items}, &output, &status, error)) {
        const struct error cause = *error;
        error_set(error, "%s; name your Python in " PYTHON_VARIABLE, cause.message);
        return NULL;
    }
    output = words_adopt(arena, output);
    if (status == 0)
        return output;
    const size_t length = strlen(output);
    if (length > 0)
        error_set(error, "%.*s", (int)length - (output[length - 1] == '\n'), output);
    else
        error_set(error, "%s %s", python_interpreter(), process_ending(status).text);
    return NULL;
}
