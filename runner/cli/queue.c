// The command that shows who holds this machine's GPUs and compile slots, and who waits for them.
#include <pwd.h>
#include <stdlib.h>

#include "base/fields.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "site/site.h"
#include "toolchain/compile_turn.h"
#include "ui/console.h"
#include "ui/json_view.h"
#include "ui/table.h"

static const char *state_name(const Ticket *ticket) {
    if (ticket->state == TICKET_OVERDUE) return "overdue";
    if (ticket_has_lapsed(ticket) || ticket_is_silent(ticket)) return "suspended";
    return ticket->state == TICKET_WAITING   ? "waiting"
           : ticket->state == TICKET_STANDBY ? "standby"
                                             : "running";
}

static json_t *describe_ticket(const TicketCopy *copy, double since) {
    const Ticket *ticket = &copy->ticket;
    const struct passwd *account = getpwuid(copy->owner);
    AUTO_FREE char *user = account ? alloc_string(account->pw_name) : alloc_format("%u", copy->owner);
    return json_pack("{sosIsisssbsoso*}", "user", utf8_json(user), "uid", (json_int_t)copy->owner, "pid",
                     ticket->pid, "state", state_name(ticket), "exclusive", ticket->exclusive, "purpose",
                     utf8_json(ticket->purpose), "seconds", json_real(clock_seconds() - since));
}

// Adds `holders` and `waiters` to the object, whose reference it takes and returns. NULL sets the error.
static json_t *describe_queue(json_t *object, const char *name, Error *error) {
    json_auto_t *queue = object;
    json_t *holders = json_array(), *waiters = json_array();
    json_object_set_new(queue, "holders", holders);
    json_object_set_new(queue, "waiters", waiters);
    Tickets tickets;
    bool ok = tickets_read(&tickets, queue_folder(), name, error);
    for (size_t i = 0; i < tickets.count; i++) {
        const Ticket *ticket = &tickets.items[i].ticket;
        bool waits = ticket->state == TICKET_WAITING;
        json_array_append_new(waits ? waiters : holders,
                              describe_ticket(&tickets.items[i], waits ? ticket->joined : ticket->began));
    }
    free(tickets.items);
    return ok ? json_incref(queue) : NULL;
}

static json_t *describe_machine(const Gpu *gpu, Error *error) {
    json_t *cards = json_array();
    json_auto_t *machine = json_pack("{sosb}", "gpus", cards, "launcher", site_get()->launcher.count != 0);
    for (const Card *card = gpu->cards; card < gpu->cards + gpu->card_count; card++) {
        json_t *named = json_pack("{ssss}", "uuid", card->uuid, "name", card->name);
        if (json_array_append_new(cards, describe_queue(named, card->uuid, error)) != 0) return NULL;
    }
    json_t *compiles = describe_queue(json_object(), compile_turn_queue().name, error);
    return json_object_set_new(machine, "compiles", compiles) == 0 ? json_incref(machine) : NULL;
}

static void add_row(Table *table, const json_t *entry, size_t place) {
    table_row(table);
    if (place)
        table_text(table, STYLE_PLAIN, "%zu", place);
    else
        table_text(table, field_is(entry, "state", "running") ? STYLE_GOOD : STYLE_QUIET, "%s",
                   field_string(entry, "state"));
    table_text(table, STYLE_STRONG, "%s", field_string(entry, "user"));
    table_text(table, STYLE_PLAIN, "%s", field_string(entry, "purpose"));
    table_text(table, STYLE_PLAIN, "%.1f s", field_number(entry, "seconds"));
    table_text(table, STYLE_QUIET, "process %lld", (long long)field_integer(entry, "pid"));
}

static bool is_empty(const json_t *queue) {
    return !json_array_size(json_object_get(queue, "holders")) &&
           !json_array_size(json_object_get(queue, "waiters"));
}

static void draw_queue(Page *page, const json_t *queue) {
    Table table = {.right_aligned = 1 << 0 | 1 << 3};
    size_t i, place = 0;
    json_t *entry;
    json_array_foreach(json_object_get(queue, "holders"), i, entry) add_row(&table, entry, 0);
    json_array_foreach(json_object_get(queue, "waiters"), i, entry)
        add_row(&table, entry, field_is(entry, "state", "waiting") ? ++place : 0);
    if (table.count)
        table_draw(&table, page, 2);
    else
        page_say(page, 2, STYLE_QUIET, "Nobody is in its queue.");
    page_blank(page);
}

static void print_machine(const json_t *machine) {
    Page page = console_page(stdout);
    const json_t *cards = json_object_get(machine, "gpus"), *compiles = json_object_get(machine, "compiles");
    size_t i;
    json_t *card;
    json_array_foreach(cards, i, card) {
        page_say(&page, 0, STYLE_HEADING, "%s (%s)", field_string(card, "name"), field_string(card, "uuid"));
        draw_queue(&page, card);
    }
    if (field_flag(machine, "launcher"))
        page_say(&page, 0, STYLE_PLAIN, "GPUs are reached through `%s`, which keeps its own queue.",
                 site_get()->launcher.items[0]);
    else if (!json_array_size(cards))
        page_say(&page, 0, STYLE_PLAIN, "No GPU is visible here, so there is none to wait for.");
    if (!is_empty(compiles)) {
        page_blank(&page);
        page_say(&page, 0, STYLE_HEADING, "Compiles");
        draw_queue(&page, compiles);
    }
    console_print(stdout, &page);
}

Exit command_queue(Context *context) {
    Gpu gpu = {0};
    bool probed = site_get()->launcher.count || gpu_probe(&gpu, &context->error);
    json_auto_t *machine = probed ? describe_machine(&gpu, &context->error) : NULL;
    gpu_free(&gpu);
    if (!machine) return EXIT_FAULT;
    if (context->options.given[OPTION_JSON])
        json_view_print(json_incref(machine));
    else
        print_machine(machine);
    return EXIT_PASSED;
}
