// Copies the manual page's source from stdin to stdout, with the program's own tables in place of the lines
// @COMMANDS, @OPTIONS and @KEYS.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "ui/keys.h"

// The tables mark code with backticks, which becomes bold.
static void print_escaped(const char *text) {
    for (; *text; text++) {
        if (strchr("\\*_", *text)) putchar('\\');
        putchar(*text == '`' ? '*' : *text);
    }
}

static void print_entry(const char *prefix, const char *term, const char *operands, const char *meaning) {
    printf("\n*%s", prefix);
    print_escaped(term);
    printf(operands && *operands ? "* _%s_\n\t" : "*%.0s\n\t", operands ? operands : "");
    print_escaped(meaning);
    putchar('\n');
}

static void print_commands(void) {
    size_t count;
    const CliCommand *commands = commands_all(&count);
    for (const CliCommand *command = commands; command < commands + count; command++) {
        print_entry("", command->name, command->arguments, command->summary);
        const char *separator = "\n\tOptions: ";
        for (int i = 0; i < OPTION_COUNT; i++) {
            if (!(command->options >> i & 1)) continue;
            printf("%s*--%s*", separator, OPTION_INFO[i].flag);
            separator = ", ";
        }
        if (command->options) putchar('\n');
    }
}

static void print_options(void) {
    for (const OptionInfo *option = OPTION_INFO; option < OPTION_INFO + OPTION_COUNT; option++)
        print_entry("--", option->flag, option->value, option->help);
}

static void print_keys(void) {
    for (const ActionInfo *action = ACTION_INFO; action < ACTION_INFO + ACTION_COUNT; action++) {
        AUTO_FREE char *word = action->word ? alloc_format("(%s)", action->word) : NULL;
        print_entry("", action->keys, word, action->help);
    }
}

int main(void) {
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        if (strcmp(line, "@COMMANDS\n") == 0)
            print_commands();
        else if (strcmp(line, "@OPTIONS\n") == 0)
            print_options();
        else if (strcmp(line, "@KEYS\n") == 0)
            print_keys();
        else
            fputs(line, stdout);
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
