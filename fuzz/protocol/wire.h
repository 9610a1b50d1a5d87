// The conversation between lanefuzz and a built target: one JSON object a line.
//
// The target is started as `TARGET --lanefuzz MODE BACKEND [NAME]`. In the mode "serve" it sends a greeting
// on WIRE_ANSWERS, then a verdict for each request on WIRE_REQUESTS, until that is closed or the worker is
// spent. Standard output and error stay the user's.
#pragma once

#include "case/verdict.h"

#include <stdio.h>

enum { WIRE_REQUESTS = 3, WIRE_ANSWERS = 4 };

struct greeting {
    bool ready;
    struct error error; // if not ready
    char target[128];   // the LF_TARGET that was chosen
    struct platform platform;
};

// A sender flushes, and returns false if the other side has gone. A receiver returns false at the end of the
// stream, and for a message from another version of lanefuzz.
bool wire_send_greeting(FILE *stream, const struct greeting *greeting);
bool wire_receive_greeting(FILE *stream, struct greeting *greeting, struct error *error);
bool wire_send_request(FILE *stream, const struct request *request);
bool wire_receive_request(FILE *stream, struct request *request, struct error *error);
bool wire_send_verdict(FILE *stream, const struct verdict *verdict);
bool wire_receive_verdict(FILE *stream, struct verdict *verdict, struct error *error);
