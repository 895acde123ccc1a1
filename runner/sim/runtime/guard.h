// Watches the host's own loads and stores. Device memory is never mapped for it, and a page of managed or
// pinned memory is protected while an operation that the host has not waited for uses any of it.
#pragma once

#include "sim/runtime/runtime.h"

// Brings the protection of bytes [begin, end) into line with their uses.
void guard_refresh(Runtime *runtime, Allocation *allocation, size_t begin, size_t end);
void guard_refresh_all(Runtime *runtime);
// Lifts an allocation's protection until its next refresh.
void guard_open(Allocation *allocation);
// Registered memory has one view only, so it is opened while the simulator itself works on it.
void guard_open_registered(Runtime *runtime);
void guard_refresh_registered(Runtime *runtime);

// As SimControl's host_fault.
bool guard_fault(Runtime *runtime, void *address, void *signal_context);
// Reports a host write just outside managed or pinned memory, where no fault shows it.
void guard_check_edges(Runtime *runtime, Allocation *allocation);
// Notes whether the shared object around address can make system calls on its buffers.
void guard_inspect_object(Runtime *runtime, const void *address);
