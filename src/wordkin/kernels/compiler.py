"""Numba's compiler, arranged so that a kernel goes through LLVM once.

Left alone, Numba optimises every helper and turns it into machine code, and does both again in each
of its callers. It even does so for types that are only a step in its inference. Here a helper is
only typed until a call to it is lowered, and only the entry point is optimised.

Nothing here changes how Numba compiles other code in the process.
"""

from collections.abc import Callable
from functools import cache
from operator import pow as power
from types import BuiltinFunctionType, CodeType, ModuleType
from typing import Any, ClassVar

from llvmlite.ir import Branch, MDValue
from numba import types
from numba.core import codegen, compiler, funcdesc, imputils, ir, lowering, registry, typing
from numba.core.compiler_machinery import FunctionPass, LoweringPass, PassManager, register_pass
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import (
    AnnotateTypes,
    NativeLowering,
    NoPythonBackend,
    NopythonTypeInference,
)
from numba.core.untyped_passes import IRProcessing

from wordkin.kernels.stand_ins import STAND_INS

# Kernels do without `with`, `literally`, `literal_unroll`, `isinstance`, Numba's `inline="always"`,
# the fusing of array expressions, and parallel loops.
_NEEDLESS_PASSES = {
    "WithLifting",
    "FindLiterallyCalls",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
    "InlineInlinables",
    "InlineOverloads",
    "NopythonRewrites",
    "DumpParforDiagnostics",
}
_PASSES_FOR_INNER_FUNCTIONS = {"InlineClosureLikes", "MakeFunctionToJitFunction"}


class Helper(registry.CPUDispatcher):  # type: ignore[misc]
    """A function for compiled code to call. It has no machine code of its own."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, {}, {"nopython": True, **options}, _HelperCompiler)

    def add_overload(self, compiled: Any) -> None:
        self.overloads[tuple(compiled.signature.args)] = compiled


class EntryPoint(registry.CPUDispatcher):  # type: ignore[misc]
    """A function for Python to call. Another entry point gets its own copy, as of a helper."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, {}, {"nopython": True, **options}, _EntryPointCompiler)
        self.helper = Helper(function, **options)


class _HelperCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        changes = {AnnotateTypes: None, NativeLowering: _LowerWhenCalled, NoPythonBackend: None}
        return [_pipeline(self.state, changes)]


class _EntryPointCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        return [_pipeline(self.state, {NativeLowering: _LowerEntryPoint})]


def _pipeline(state: Any, changes: dict[Any, Any]) -> Any:
    """Numba's passes, less the needless. `changes` gives a pass's replacement, or None."""
    needless = set(_NEEDLESS_PASSES)
    if not any(isinstance(constant, CodeType) for constant in state.func_id.code.co_consts):
        needless |= _PASSES_FOR_INNER_FUNCTIONS
    changes = changes | {NopythonTypeInference: _InferTypes}
    pipeline = PassManager("wordkin")
    for usual, description in compiler.DefaultPassBuilder.define_nopython_pipeline(state).passes:
        chosen = changes.get(usual, usual)
        if chosen is not None and usual.__name__ not in needless:
            pipeline.add_pass(chosen, description)
    pipeline.add_pass_after(_RedirectCalls, IRProcessing)
    pipeline.finalize()
    return pipeline


@register_pass(mutates_CFG=False, analysis_only=False)
class _RedirectCalls(FunctionPass):  # type: ignore[misc]
    """Call a built-in function's stand-in, and an entry point's helper."""

    _name = "wordkin_redirect_calls"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code, targets = state.func_ir, {}
        for block in code.blocks.values():
            for call in block.find_exprs("call"):
                function = _global_behind(code, call.func)
                if isinstance(function, EntryPoint):
                    targets[call.func.name] = function.helper
                elif (function, len(call.args)) in STAND_INS and not (call.kws or call.vararg):
                    targets[call.func.name] = STAND_INS[function, len(call.args)]
        for block in code.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                name = assignment.target.name
                if name in targets and name.startswith("$"):  # a temporary, which has one use
                    assignment.value = ir.Global(name, targets[name], assignment.loc)
                    code._definitions[name] = [assignment.value]
        return bool(targets)


def _global_behind(code: Any, variable: Any) -> Any:
    """The global, or a module's attribute, that a variable holds; else None."""
    try:
        value = code.get_definition(variable)
    except KeyError:  # it has several definitions
        return None
    if isinstance(value, ir.Global):
        return value.value
    if isinstance(value, ir.Expr) and value.op == "getattr":
        owner = _global_behind(code, value.value)
        if isinstance(owner, ModuleType):
            return getattr(owner, value.attr, None)
    return None


@register_pass(mutates_CFG=True, analysis_only=False)
class _InferTypes(NopythonTypeInference):  # type: ignore[misc]
    _name = "wordkin_infer_types"

    def run_pass(self, state: Any) -> bool:
        usual, state.typingctx = state.typingctx, _RememberingTyping(state.typingctx)
        try:
            return bool(super().run_pass(state))
        finally:
            state.typingctx = usual


class _RememberingTyping:
    """A typing context that works out only once what `int64 + int64`, say, gives.

    Inference asks that for each operator in each of its rounds, and Numba tries every definition.
    """

    _answers: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_value_type(self, value: Any) -> Any:
        if not isinstance(value, BuiltinFunctionType | type):
            return self._context.resolve_value_type(value)
        if value not in self._answers:
            self._answers[value] = self._context.resolve_value_type(value)
        return self._answers[value]

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not isinstance(function, types.Function | types.NumberClass):
            return self._context.resolve_function_type(function, arguments, keywords)
        call = function, tuple(arguments)
        if self._answers.get(call) is None:
            self._answers[call] = self._context.resolve_function_type(function, arguments, keywords)
        return self._answers[call]


@register_pass(mutates_CFG=False, analysis_only=True)
class _LowerWhenCalled(LoweringPass):  # type: ignore[misc]
    _name = "wordkin_lower_when_called"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        context = state.targetctx
        descriptor = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            state.func_ir,
            state.typemap,
            state.return_type,
            state.calltypes,
            mangler=context.mangler,
            inline=state.flags.forceinline,
            noalias=False,
            # Without a tag of its own, an entry point's copy would differ from it in name only by a
            # counter. In kernels that two processes have cached, the counters can be equal.
            abi_tags=[state.flags.get_mangle_string(), "helper"],
        )

        @cache
        def lowered() -> _HelperLibrary:
            library = _HelperLibrary(context.codegen(), descriptor.qualname)
            with ConfigStack().enter(state.flags.copy()), context.push_code_library(library):
                _Lower(context, library, descriptor, state.func_ir, state.metadata).lower()
            return library

        def lower_call(caller: Any, builder: Any, signature: Any, values: Any) -> Any:
            caller.add_linking_libs([lowered()])
            return imputils.user_function(descriptor, ())(caller, builder, signature, values)

        context.insert_func_defn([(lower_call, lower_call, descriptor.argtypes)])
        state.cr = compiler.compile_result(
            typing_context=state.typingctx,
            target_context=context,
            entry_point=lower_call,  # the key under which a caller looks its lowering up
            signature=typing.signature(state.return_type, *state.args),
            objectmode=False,
            fndesc=descriptor,
            metadata=state.metadata,
        )
        return False


class _Lower(lowering.Lower):  # type: ignore[misc]
    def post_lower(self) -> None:
        """Unroll only loops of a constant length. The others are short, and each copy of a loop's
        exit would be one more branch to mispredict, and to compile."""
        super().post_lower()
        module = self.builder.module
        hint = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
        loop = MDValue(module, [], name=str(len(module.metadata)))
        loop.operands = loop, hint  # LLVM wants it to name itself first
        for block in self.builder.function.blocks:
            if isinstance(block.terminator, Branch):
                block.terminator.set_metadata("llvm.loop", loop)

    def delvar(self, name: str) -> None:
        """A variable's end needs code only if it gives a reference back."""
        model = self.context.data_model_manager[self.typeof(name)]
        if self.context.enable_nrt and model.contains_nrt_meminfo():
            super().delvar(name)

    def lower_getitem(self, result: Any, call: Any, array: Any, index: Any, signature: Any) -> Any:
        if not self._is_plain_item(array, index):
            return super().lower_getitem(result, call, array, index, signature)
        item = self.builder.load(self._address(array, index))
        return self.context.cast(self.builder, item, self.typeof(array.name).dtype, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if not self._is_plain_item(array, index):
            return super().lower_setitem(array, index, value, signature)
        item = self._cast_var(value, self.typeof(array.name).dtype)
        return self.builder.store(item, self._address(array, index))

    def lower_binop(self, result: Any, operation: Any, operator: Any) -> Any:
        """Numba would type the operation afresh."""
        signature = self.fndesc.calltypes[operation]
        is_plain = all(isinstance(each, types.Number) for each in signature.args)
        if not is_plain or operator is power:  # a constant exponent has code of its own
            return super().lower_binop(result, operation, operator)
        typing_context = _RememberingTyping(self.context.typing_context)
        function = typing_context.resolve_value_type(operator)
        chosen = typing_context.resolve_function_type(function, signature.args, {})
        operands = list(map(self._cast_var, (operation.lhs, operation.rhs), signature.args))
        value = self.context.get_function(function, chosen)(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def _is_plain_item(self, array: Any, index: Any) -> bool:
        """Most subscripts are, and need a fifth of the code that Numba writes for any of them."""
        array_type = self.typeof(array.name)
        return (
            isinstance(array_type, types.Array)
            and (array_type.ndim, array_type.layout, array_type.aligned) == (1, "C", True)
            and isinstance(array_type.dtype, types.Integer | types.Float)
            and isinstance(self.typeof(index.name), types.Integer)
            and not self.context.enable_boundscheck
        )

    def _address(self, array: Any, index: Any) -> Any:
        builder, fields = self.builder, self.loadvar(array.name)
        model = self.context.data_model_manager[self.typeof(array.name)]
        position = self._cast_var(index, types.intp)
        if self.typeof(index.name).signed:  # a negative index counts from the end
            length = builder.extract_value(model.get(builder, fields, "shape"), 0)
            is_negative = builder.icmp_signed("<", position, position.type(0))
            position = builder.select(is_negative, builder.add(position, length), position)
        return builder.gep(model.get(builder, fields, "data"), [position])


class _NeverInlined(_Lower):
    """Or the wrapper that Python calls would hold a second copy of the entry point."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self.builder.function.attributes.add("noinline")


@register_pass(mutates_CFG=True, analysis_only=False)
class _LowerEntryPoint(NativeLowering):  # type: ignore[misc]
    _name = "wordkin_lower_entry_point"
    lowering_class = _NeverInlined

    def run_pass(self, state: Any) -> bool:
        state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return bool(super().run_pass(state))


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is optimised as a whole, and not each function by itself before that."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _HelperLibrary(_Library):
    """LLVM code that is only linked into its callers, and optimised there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
