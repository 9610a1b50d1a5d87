// Large memory that is filled when it is first touched, so that gigabytes cost only the pages in use.
//
// Any code may read and write it, on any thread, but a system call cannot reach a page that was not touched
// just before. The functions that stand in for <string.h> take ordinary memory too.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LAZY_LEAST_BYTES = 32 << 20 };

// Makes any part of some contents, also in a signal handler. Two with the same bytes make the same contents.
struct lazy_source {
    void (*make)(const void *context, size_t offset, void *to, size_t bytes);
    _Alignas(16) uint8_t context[384];
};

// For a process whose handler of SIGSEGV calls lazy_absorb_fault. Until then, all memory is ordinary.
// `on_growth` is called in that handler, and need not return.
void lazy_enable(void (*on_growth)(size_t bytes));
// True if the access can be tried again.
bool lazy_absorb_fault(const void *address);
// Of the machine's memory that it takes up. The process's resident size counts some of that as shared.
size_t lazy_resident_bytes(void);
// Rises whenever an untouched page is reached.
size_t lazy_progress(void);

// Makes part of a private anonymous mapping lazy, if it is large enough. Its contents are lost.
void lazy_adopt(void *start, size_t bytes);
// Makes it ordinary again, if it was adopted. Its contents are lost.
void lazy_release(void *start);
bool lazy_holds(const void *start, size_t bytes);

// These cost next to nothing where they cover what was adopted, give or take 8 KiB at either end.
void lazy_fill(void *to, size_t bytes, const struct lazy_source *source);
void *lazy_set(void *to, uint8_t byte, size_t bytes);
void *lazy_copy(void *to, const void *from, size_t bytes);
bool lazy_equal(const void *a, const void *b, size_t bytes);

// As memcpy, but it leaves untouched pages so.
void *lazy_read(void *to, const void *from, size_t bytes);
// Whether the range may differ from what it was last filled with.
bool lazy_is_written(const void *start, size_t bytes);
// Whether the two were last filled with the same contents.
bool lazy_share_source(const void *a, const void *b, size_t bytes);
// Whether the range was last filled by lazy_set, with this byte.
bool lazy_was_set(const void *start, uint8_t byte, size_t bytes);
// Visits each part of the range for which lazy_is_written holds, as an offset and a length.
void lazy_visit_written(const void *start, size_t bytes,
                        void (*visit)(void *context, size_t offset, size_t bytes), void *context);

// From now on, adopted memory may lose what was written into it some time ago, but for a sample of its parts.
// That suits code that writes gigabytes once, from one end to the other.
void lazy_keep_only_sample(void *start);
bool lazy_may_have_lost(const void *start, size_t bytes);

enum lazy_loss {
    LAZY_KEPT_ALL,
    LAZY_LOST,
    LAZY_MISSED, // something that was lost has been touched again, and held other bytes than it should
};

// The worst since the last call.
enum lazy_loss lazy_take_loss(void);
