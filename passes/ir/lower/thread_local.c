/* The address of a thread-local variable, by the models of "ELF Handling For Thread-Local
 * Storage". A model that the description lacks gives way to the next more general one. */
#include "passes/ir/lower/lowering.h"

#include "runtime/support/bits.h"

/* The most particular that the module's facts allow, or the one that the variable asks for. */
static ThreadModel model_of(const Module *module, const Symbol *symbol)
{
    bool is_defined = symbol->initialiser && symbol->linkage != LINKAGE_AVAILABLE_EXTERNALLY;
    bool is_own = symbol->linkage != LINKAGE_EXTERN_WEAK &&
                  (is_defined || symbol->is_dso_local || symbol->visibility != VISIBILITY_DEFAULT);
    if (module_may_be_shared(module))
        return symbol->thread_model;
    return is_own ? THREAD_LOCAL_EXEC : MAXIMUM(symbol->thread_model, THREAD_INITIAL_EXEC);
}

static ValueRef try_service(Lowering *lowering, Builder *builder, const char *name, ValueRef symbol)
{
    return build_service(lowering, builder, name, lowering->address_type, &symbol, symbol ? 1 : 0);
}

static ValueRef offset_from_thread(Lowering *lowering, Builder *builder, ThreadModel model,
                                   ValueRef symbol)
{
    static const struct {
        ThreadModel least;
        const char *name;
    } services[] = {{THREAD_LOCAL_EXEC, "isel.tls_offset.local_exec"},
                    {THREAD_INITIAL_EXEC, "isel.tls_offset.initial_exec"},
                    {THREAD_GENERAL_DYNAMIC, "isel.tls_offset.descriptor"}};
    ValueRef offset = NO_VALUE;
    for (size_t i = 0; !offset && i < COUNT_OF(services); i++)
        if (model >= services[i].least)
            offset = try_service(lowering, builder, services[i].name, symbol);
    return offset;
}

static ValueRef build_address(Lowering *lowering, Builder *builder, SymbolRef variable)
{
    Module *module = lowering->module;
    TypeRef type = lowering->address_type;
    ValueRef symbol =
        constant_symbol(lowering->function, type, (SymbolAddress){.symbol = variable});
    ValueRef offset = offset_from_thread(lowering, builder,
                                         model_of(module, symbol_at(module, variable)), symbol);
    ValueRef thread =
        offset ? try_service(lowering, builder, "llvm.thread.pointer", NO_VALUE) : NO_VALUE;
    if (thread)
        return build_binary(builder, OP_ADD, thread, offset);
    ValueRef index = try_service(lowering, builder, "isel.tls_index", symbol);
    if (!index)
        diagnostics_fail(module->diagnostics, builder->location,
                         "this thread-local storage is not supported by the target");
    return build_call_by_name(builder, "__tls_get_addr", type, type, &index, 1);
}

/* Later passes merge what is pure, but would not merge calls: those are shared within a block. */
ValueRef lower_thread_local(Lowering *lowering, Builder *builder, SymbolAddress address)
{
    uint64_t key = (uint64_t)builder->block << 32 | address.symbol;
    ValueRef start = lowering->is_at_phi ? NO_VALUE : map_get(&lowering->thread_addresses, key);
    if (!start)
        start = build_address(lowering, builder, address.symbol);
    if (!lowering->is_at_phi)
        map_set(lowering->scratch, &lowering->thread_addresses, key, start);
    return build_offset(builder, start, address.offset);
}
