// What the checkers remember about the bytes of one object. All zero is an object that is wholly written and
// has no history.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Memory that starts as zeros. A large one costs only the pages that are touched.
struct zeros {
    void *memory;
    size_t bytes;
};

struct written {
    uint64_t era;      // unless this is the checkers' era, every byte counts as written
    struct zeros map;  // all ones for each byte that is written
    uint64_t missing;  // no more bytes than these are unwritten
    uint64_t losses;   // counts the times that written bytes may have become unwritten
    bool map_is_stale; // no byte is written, whatever the map says
};

// What a cell of memory remembers: its last write, its latest read and one earlier read that is unordered
// with that.
enum stamp_kind { LAST_WRITE, LATEST_READ, EARLIER_READ, STAMP_KINDS };

struct history {
    uint64_t launch;        // the latest that has touched the object
    uint64_t atomic_launch; // and the latest that has done so with an atomic
    uint64_t period;        // the run or launch for which the cells were sized
    uint64_t numbering;     // of threads; the cells mean nothing under another
    struct zeros planes;    // as checkers/cells.h lays them out
    size_t plane_words;
    uint32_t cell_bits;                // a cell stands for 1 to 16 bytes
    uint32_t first_thread;             // earlier threads used another object in this place
    uint32_t thread_ends[STAMP_KINDS]; // all stamps of a kind are by threads below this
};

struct shadow {
    struct written written;
    struct history history;
    uint64_t version; // rises when the bytes may change, in a run that skips repeats
};

// Makes room for `bytes`. If that takes new memory, the old contents are lost.
void zeros_reserve(struct zeros *zeros, size_t bytes);
// Likewise, and makes sure that they are zero.
void zeros_clear(struct zeros *zeros, size_t bytes);
// For cells. A child process may as well find no past in them, which spares the parent a copy of each page
// that it writes. Huge pages spare it most faults, where all pages are likely to be touched.
void zeros_advise(const struct zeros *zeros, bool is_dense);
void zeros_release(struct zeros *zeros);

void shadow_release(struct shadow *shadow);
// Releases a shadow that is too large to keep for the object's next life.
void shadow_trim(struct shadow *shadow);
