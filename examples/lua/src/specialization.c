/* Drives the translation of a whole function, and compiles it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "translator.h"

static sj_callee begin_function(Translator *t) {
    const Inputs *inputs = t->inputs;
    sj_type parameters[SJ_MAX_PARAMETERS] = {SJ_SEG};
    size_t count = 1;
    for (int k = 0; k < inputs->count; k++)
        if (is_passed(inputs->tags[k])) parameters[count++] = machine_type(inputs->tags[k]);
    sj_callee function = sj_build_function(t->b, parameters, count, SJ_I64, 0);
    sj_build_define(t->b, function);

    size_t position = 0;
    t->results = sj_build_get(t->b, sj_build_parameter(t->b, position++));
    for (int k = 0; k < inputs->count; k++)
        if (is_passed(inputs->tags[k])) t->input_refs[k] = sj_build_get(t->b, sj_build_parameter(t->b, position++));
    for (int r = 0; r < t->proto->parameter_count; r++) set_register(t, r, input_value(t, r));
    t->noted_line = sj_build_variable(t->b, SJ_I64);
    note_line(t, t->proto->first_line);
    jump(t, 0);
    return function;
}

static void translate_block(Translator *t, const Version *version) {
    begin_block(t, version);
    for (; !t->has_ended; t->pc++) {
        sj_build_site(t->b, (uint32_t)line_at(t->proto, t->pc));
        translate_instruction(t, instruction_at(t->proto, t->pc));
        if (!t->has_ended && t->points[t->pc + 1].starts_block) jump(t, t->pc + 1);
    }
}

static void refuse(Specialization *out, const char *reason) {
    snprintf(out->refusal, sizeof out->refusal, "%s", reason);
}

/* For code that would only ever hand over to the interpreter. */
static void refuse_with_first_exit(Specialization *out, const Proto *proto) {
    const Exit *exit = out->exits;
    while (!exit->reason) exit++;
    snprintf(out->refusal, sizeof out->refusal, "line %d: %s", line_at(proto, exit->pc), exit->reason);
}

/* AGAIN if it met new inputs, which should have been parameters. */
typedef enum { DONE, AGAIN, AGAIN_WITH_DISPATCHERS } Attempt;

static Attempt compile(Translator *t, sj_callee function) {
    sj_context *context = t->inputs->engine->context;
    sj_status status = SJ_OK;
    if (t->dispatches) build_dispatchers(t);
    if (t->failure) refuse(t->out, t->failure);
    else if (!t->is_worthwhile) refuse_with_first_exit(t->out, t->proto);
    else status = sj_compile(context, t->b, function, "lua", &t->out->function);
    if (status != SJ_OK) refuse(t->out, sj_last_error(context)->message);
    return status == SJ_UNSUPPORTED && !t->dispatches ? AGAIN_WITH_DISPATCHERS : DONE;
}

static Attempt translate(Specialization *out, const Proto *proto, const Point *points, Inputs *inputs,
                         bool dispatches) {
    *out = (Specialization){.input_count = inputs->count, .argument_count = inputs->argument_count};
    out->has_lines = may_divide_by_zero(proto);
    memcpy(out->tags, inputs->tags, (size_t)inputs->count);
    Translator t = {.proto = proto, .points = points, .inputs = inputs, .out = out, .dispatches = dispatches};
    if (!(t.versions_at = calloc((size_t)proto->code_size, sizeof(Version *)))) {
        refuse(out, "out of memory");
        return DONE;
    }

    sj_builder_new(inputs->engine->context, &t.b);
    sj_callee function = begin_function(&t);
    for (const Version *version = t.first_version; version && !t.failure; version = version->next)
        translate_block(&t, version);
    Attempt attempt = inputs->count > out->input_count ? AGAIN : compile(&t, function);

    sj_builder_free(t.b);
    free(t.versions_at);
    for (Version *version = t.first_version, *next; version; version = next) {
        next = version->next;
        free(version);
    }
    return attempt;
}

void specialize(Specialization *out, const Proto *proto, const Point *points, Inputs *inputs) {
    Attempt attempt = AGAIN;
    while ((attempt = translate(out, proto, points, inputs, attempt == AGAIN_WITH_DISPATCHERS)) != DONE)
        free_specialization(out, inputs->engine->context);
}

void free_specialization(Specialization *specialization, sj_context *context) {
    sj_function_free(context, specialization->function);
    for (int k = 0; k < specialization->exit_count; k++) free(specialization->exits[k].types);
    free(specialization->exits);
}
