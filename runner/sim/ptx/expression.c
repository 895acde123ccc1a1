// Constant expressions. Whole numbers have C's operators; floating-point ones have only a sign.
#include "sim/ptx/parser.h"

enum { WARP_SIZE = 32 };

typedef enum {
    EITHER,
    BOTH,
    OR,
    XOR,
    AND,
    EQUAL,
    UNEQUAL,
    LESS,
    GREATER,
    AT_MOST,
    AT_LEAST,
    LEFT,
    RIGHT,
    PLUS,
    MINUS,
    TIMES,
    DIVIDE,
    REMAINDER,
    NO_OPERATOR
} Operator;

static const struct {
    const char *text;
    int precedence;
} operators[] = {
    [EITHER] = {"||", 1}, [BOTH] = {"&&", 2},      [OR] = {"|", 3},        [XOR] = {"^", 4},
    [AND] = {"&", 5},     [EQUAL] = {"==", 6},     [UNEQUAL] = {"!=", 6},  [LESS] = {"<", 7},
    [GREATER] = {">", 7}, [AT_MOST] = {"<=", 7},   [AT_LEAST] = {">=", 7}, [LEFT] = {"<<", 8},
    [RIGHT] = {">>", 8},  [PLUS] = {"+", 9},       [MINUS] = {"-", 9},     [TIMES] = {"*", 10},
    [DIVIDE] = {"/", 10}, [REMAINDER] = {"%", 10},
};

static Operator next_operator(const Parser *parser) {
    int kind = parser->token.kind;
    if (kind == ',' || kind == ';' || kind == ']') return NO_OPERATOR;
    Operator found = 0;
    while (found < NO_OPERATOR && !lexer_at(parser, operators[found].text)) found++;
    return found;
}

static uint64_t whole(Parser *parser, Number number) {
    if (number.kind != PTX_INTEGER) parser_fail(parser, "a whole number is needed here");
    return number.bits;
}

static uint64_t apply(Parser *parser, Operator operation, uint64_t a, uint64_t b) {
    if ((operation == DIVIDE || operation == REMAINDER) && b == 0) parser_fail(parser, "division by zero");
    switch (operation) {
    case EITHER: return a || b;
    case BOTH: return a && b;
    case OR: return a | b;
    case XOR: return a ^ b;
    case AND: return a & b;
    case EQUAL: return a == b;
    case UNEQUAL: return a != b;
    case LESS: return (int64_t)a < (int64_t)b;
    case GREATER: return (int64_t)a > (int64_t)b;
    case AT_MOST: return (int64_t)a <= (int64_t)b;
    case AT_LEAST: return (int64_t)a >= (int64_t)b;
    case LEFT: return a << (b & 63);
    case RIGHT: return (int64_t)a >> (b & 63);
    case PLUS: return a + b;
    case MINUS: return a - b;
    case TIMES: return a * b;
    case DIVIDE: return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
    default: return a % b;
    }
}

static Number negate(Number number) {
    if (number.kind == PTX_INTEGER) return (Number){PTX_INTEGER, -number.bits};
    number.bits ^= (uint64_t)1 << (number.kind == PTX_FLOAT32 ? 31 : 63);
    return number;
}

// unary = number | "WARP_SZ" | ("+" | "-" | "!" | "~" | "(" type ")") unary | "(" expression ")"
static Number parse_unary(Parser *parser) {
    Number number = parser->token.number;
    if (lexer_accept(parser, TOKEN_NUMBER)) return number;
    if (lexer_accept_text(parser, "WARP_SZ")) return (Number){PTX_INTEGER, WARP_SIZE};
    parser_descend(parser);
    if (lexer_accept(parser, '+')) {
        number = parse_unary(parser);
    } else if (lexer_accept(parser, '-')) {
        number = negate(parse_unary(parser));
    } else if (lexer_accept(parser, '!')) {
        number = (Number){PTX_INTEGER, !whole(parser, parse_unary(parser))};
    } else if (lexer_accept(parser, '~')) {
        number = (Number){PTX_INTEGER, ~whole(parser, parse_unary(parser))};
    } else if (!lexer_accept(parser, '(')) {
        parser_expected(parser, "a number");
    } else if (lexer_accept_text(parser, ".s64") || lexer_accept_text(parser, ".u64")) {
        lexer_expect(parser, ')');
        number = parse_unary(parser);
    } else {
        number = parse_expression(parser);
        lexer_expect(parser, ')');
    }
    parser->depth--;
    return number;
}

// binary = unary {operator unary}
static Number parse_binary(Parser *parser, int least_precedence) {
    Number left = parse_unary(parser);
    for (;;) {
        Operator operation = next_operator(parser);
        if (operation == NO_OPERATOR || operators[operation].precedence < least_precedence) return left;
        lexer_advance(parser);
        Number right = parse_binary(parser, operators[operation].precedence + 1);
        left.bits = apply(parser, operation, whole(parser, left), whole(parser, right));
    }
}

// expression = binary ["?" expression ":" expression]
Number parse_expression(Parser *parser) {
    Number condition = parse_binary(parser, 1);
    if (!lexer_accept(parser, '?')) return condition;
    parser_descend(parser);
    Number chosen = parse_expression(parser);
    lexer_expect(parser, ':');
    Number other = parse_expression(parser);
    parser->depth--;
    return whole(parser, condition) ? chosen : other;
}

int64_t parse_integer_expression(Parser *parser) {
    return (int64_t)whole(parser, parse_expression(parser));
}

// offset = [("+" | "-") expression]
int64_t parse_offset(Parser *parser) {
    bool present = parser->token.kind == '+' || parser->token.kind == '-';
    return present ? parse_integer_expression(parser) : 0;
}
