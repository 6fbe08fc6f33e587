/* Lua's registers as builder variables, blocks by the types that reach them, and the ways out.
 *
 * A block is translated once for each list of types that its live registers have. So in `s = 0; for ... s = s + 0.5`
 * the first iteration is a copy with an integer, and the loop proper sees only floats. */
#include <stdlib.h>
#include <string.h>

#include "translator.h"

enum { MAX_VERSIONS = 2000 };

static Type type_of(Value value) { return (Type){value.tag, value.detail}; }

static bool has_variable(Tag tag) { return tag == TAG_BOOLEAN || is_number(tag) || tag == TAG_LIMIT; }

/* A register has a variable for each type that it takes. */
static sj_variable variable_for(Translator *t, int r, Tag tag) {
    sj_variable *variable = &t->variables[r][tag == TAG_LIMIT ? TAG_INTEGER : tag];
    if (!*variable) *variable = sj_build_variable(t->b, machine_type(tag));
    return *variable;
}

Value input_value(Translator *t, int input) {
    Tag tag = t->inputs->tags[input];
    return (Value){.tag = tag, .detail = is_object(tag) ? (int16_t)input : 0, .ref = t->input_refs[input]};
}

Value get_register(Translator *t, int r) {
    Value value = t->registers[r];
    if (is_object(value.tag)) return input_value(t, value.detail);
    if (value.tag == TAG_COUNTER) return get_register(t, r + 3);
    if (value.tag == TAG_STEP) return integer_constant(t, value.detail);
    if (has_variable(value.tag)) value.ref = sj_build_get(t->b, variable_for(t, r, value.tag));
    return value;
}

void set_register(Translator *t, int r, Value value) {
    t->registers[r] = value;
    if (has_variable(value.tag)) sj_build_set(t->b, variable_for(t, r, value.tag), value.ref);
}

/* A dead register counts as nil. */
static Value live_register(Translator *t, int pc, int r) {
    return has_register(&t->points[pc].live, r) ? t->registers[r] : nil_value();
}

static Version *add_version(Translator *t, int pc, const Version *loop, const Type *types, size_t size) {
    Version *version = t->version_count++ < MAX_VERSIONS ? malloc(sizeof *version + size) : NULL;
    if (!version) {
        t->failure = t->version_count > MAX_VERSIONS ? "it has too many branches, or mixes of types" : "out of memory";
        return NULL;
    }
    *version = (Version){.pc = pc, .loop = loop, .next_at_pc = t->versions_at[pc], .block = sj_build_block(t->b)};
    version->entrance = t->dispatches && t->points[pc].loop_end >= 0 ? sj_build_block(t->b) : version->block;
    memcpy(version->types, types, size);
    *(t->last_version ? &t->last_version->next : &t->first_version) = version;
    return t->last_version = t->versions_at[pc] = version;
}

/* Two versions of a loop share no block. Otherwise one could be entered in its middle, which segjit refuses. */
sj_block block_for(Translator *t, int pc) {
    const Version *loop = t->loop;
    while (loop && (pc <= loop->pc || pc > t->points[loop->pc].loop_end)) loop = loop->loop;
    t->is_worthwhile |= t->loop && pc <= t->pc;

    Type types[MAX_REGISTERS];
    size_t size = sizeof(Type) * (size_t)t->proto->register_count;
    for (int r = 0; r < t->proto->register_count; r++) types[r] = type_of(live_register(t, pc, r));
    const Version *version = t->versions_at[pc];
    while (version && (version->loop != loop || memcmp(version->types, types, size) != 0))
        version = version->next_at_pc;
    if (!version) version = add_version(t, pc, loop, types, size);
    if (!version) return 0;
    const Version *around = t->loop;
    while (around && around != version) around = around->loop;
    return around ? version->block : version->entrance;
}

/* The versions of a loop go on in one another as types change, which can make a cycle with several entries. So all the
 * ways into them, except each one's own back edges, go through one block, which looks up where they were bound. */
static void build_dispatcher(Translator *t, const Version *newest, sj_variable bound_for) {
    sj_block dispatcher = sj_build_block(t->b), test = dispatcher;
    int64_t number = 0;
    for (const Version *version = newest; version; version = version->next_at_pc) {
        if (version->loop != newest->loop) continue;
        sj_build_switch_to(t->b, version->entrance);
        sj_build_set(t->b, bound_for, i64(t, ++number));
        sj_build_jump(t->b, dispatcher);
        sj_build_switch_to(t->b, test);
        test = sj_build_block(t->b);
        sj_build_branch(t->b, binary(t, SJ_OP_EQ, sj_build_get(t->b, bound_for), i64(t, number)), version->block, test);
    }
    sj_build_switch_to(t->b, test);
    sj_build_jump(t->b, newest->block);
}

void build_dispatchers(Translator *t) {
    sj_variable bound_for = sj_build_variable(t->b, SJ_I64);
    for (const Version *version = t->first_version; version; version = version->next) {
        const Version *newest = t->versions_at[version->pc];
        while (newest->loop != version->loop) newest = newest->next_at_pc;
        if (version == newest && t->points[version->pc].loop_end >= 0) build_dispatcher(t, newest, bound_for);
    }
}

void begin_block(Translator *t, const Version *version) {
    int pc = t->pc = version->pc;
    bool is_header = t->points[pc].loop_end >= 0;
    t->loop = is_header ? version : version->loop;
    t->has_state = t->has_ended = false;
    for (int r = 0; r < t->proto->register_count; r++)
        t->registers[r] = (Value){.tag = (Tag)version->types[r].tag, .detail = version->types[r].detail};

    /* The site names the loop in remarks. Of a `for`, the closing instruction has the first line. */
    bool is_for = is_header && instruction_at(t->proto, t->points[pc].loop_end).op == OP_FORLOOP;
    sj_build_site(t->b, (uint32_t)line_at(t->proto, is_for ? t->points[pc].loop_end : pc));
    sj_build_switch_to(t->b, version->block);
    /* Without this, the loop's poll would carry the last iteration's state around the loop. */
    if (is_header) need_state(t);
}

void jump(Translator *t, int pc) {
    sj_build_jump(t->b, block_for(t, pc));
    t->has_ended = true;
}

void branch(Translator *t, sj_ref condition, sj_block then, sj_block otherwise) {
    sj_build_branch(t->b, condition, then, otherwise);
    t->has_ended = true;
}

/* Records an exit with the live registers of a range, and gives its number. Their values go to `values`. */
static uint32_t add_exit(Translator *t, int first, int end, sj_ref *values, size_t *count) {
    Specialization *out = t->out;
    Type *types = calloc((size_t)(end - first) + 1, sizeof(Type));
    bool is_full = (out->exit_count & (out->exit_count - 1)) == 0;
    Exit *exits = is_full ? realloc(out->exits, sizeof(Exit) * (2 * (size_t)out->exit_count + 1)) : out->exits;
    if (exits) out->exits = exits;
    *count = 0;
    if (!exits || !types) {
        free(types);
        t->failure = "out of memory";
        return 0;
    }
    for (int r = first; r < end; r++) {
        types[r - first] = type_of(live_register(t, t->pc, r));
        if (has_value(types[r - first])) values[(*count)++] = get_register(t, r).ref;
    }
    exits[out->exit_count] = (Exit){.pc = t->pc, .count = end - first, .types = types};
    return (uint32_t)++out->exit_count;
}

/* The interpreter may start from any state that no store has followed: what lies between is repeated, and has no
 * effect. It cannot start at an open list, whose length is in no register, so the call before one has a state. */
void need_state(Translator *t) {
    if (t->has_state || takes_open_list(instruction_at(t->proto, t->pc))) return;
    sj_ref values[MAX_REGISTERS];
    size_t count;
    uint32_t id = add_exit(t, 0, t->proto->register_count, values, &count);
    if (t->out->has_lines) values[count++] = sj_build_get(t->b, t->noted_line);
    sj_build_state(t->b, id, values, count);
    t->has_state = true;
}

/* Lua 5.4.4 does not note its line before it divides integers, so its error for a zero names the line that it noted
 * last. To say the same, the states of a function that might have that error carry that line. */
void note_line(Translator *t, int line) { sj_build_set(t->b, t->noted_line, i64(t, line)); }

void guard(Translator *t, sj_ref condition) {
    need_state(t);
    sj_build_guard(t->b, condition);
}

void leave(Translator *t, const char *reason) {
    guard(t, boolean_constant(t, false).ref);
    sj_build_return(t->b, i64(t, 0));
    t->has_ended = true;

    size_t count;
    uint32_t note = add_exit(t, 0, 0, NULL, &count);
    if (note) t->out->exits[note - 1].reason = reason;
}

/* The results go through a segment, and the function's own result says which return it was. */
void return_registers(Translator *t, int first, int end) {
    sj_ref values[MAX_REGISTERS];
    size_t count;
    uint32_t id = add_exit(t, first, end, values, &count);
    /* These stores cannot trap, but segjit would keep the values of earlier states alive for them. */
    if (count) need_state(t);
    for (size_t k = 0; k < count; k++) {
        bool is_boolean = sj_build_type_of(t->b, values[k]) == SJ_BOOL;
        sj_build_store(t->b, t->results, i64(t, (int64_t)k), is_boolean ? cast(t, values[k], SJ_I64) : values[k]);
    }
    sj_build_return(t->b, i64(t, id));
    t->has_ended = t->is_worthwhile = true;
}
