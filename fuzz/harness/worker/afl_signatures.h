// What afl-cc would have put into a program. afl-fuzz seeks these texts in the file that it starts.
#pragma once

static const char *const volatile afl_signatures[] = {"##SIG_AFL_PERSISTENT##", "##SIG_AFL_DEFER_FORKSRV##",
                                                      "__AFL_SHM_ID"};
