// Whole files and folders. Every error names the path.
#pragma once

#include "base/error.h"
#include "base/memory.h"

#include <stddef.h>

// The contents with a zero byte behind them, to be freed; NULL on failure or past `limit` bytes.
// `size` may be NULL.
char *file_read(const char *path, size_t limit, size_t *size, struct error *error);
// All or nothing: a reader sees the old contents or the new, whenever the writer dies.
bool file_write(const char *path, const void *bytes, size_t size, struct error *error);
// The same without waiting for the disk, so a power cut may leave the file empty.
bool file_write_quickly(const char *path, const void *bytes, size_t size, struct error *error);
bool file_exists(const char *path);
// Whether the text is anywhere in the file, which may be large and binary.
bool file_holds(const char *path, const char *text);

bool folder_exists(const char *path);
// Makes the parents too. A folder that is already there is no error.
bool folder_create(const char *path, struct error *error);
// Removes the folder with all that it holds, without following links.
bool folder_remove(const char *path, struct error *error);

typedef ARRAY(char *) name_list;

// The names in a folder that end with `suffix`, sorted and without hidden ones; none if it is missing.
name_list folder_list(const char *path, const char *suffix);
name_list folder_list_hidden(const char *path, const char *suffix);
void name_list_free(name_list *names);
