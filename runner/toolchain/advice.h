// Plain words for the compile errors that learners meet most.
#pragma once

#include "toolchain/diagnostics.h"

// May add advice, reword the message, and find a line where the compiler named none.
void advice_apply(Diagnostic *diagnostic, const char *log_line, bool in_glue, const DiagnosedSource *source);
