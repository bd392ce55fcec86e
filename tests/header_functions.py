"""Lists the functions of clang's intrinsics headers, and makes IR that calls each of them."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

import toolchain


@dataclass
class Function:
    name: str
    result: str
    parameters: list  # each a type, or a Constant

    def wrapper(self):
        """Lines of C, with each argument on its own so that clang's errors tell them apart."""
        declared = [f"{kind} a{index}" for index, kind in enumerate(self.parameters)
                    if not isinstance(kind, Constant)]
        arguments = [f"{',' if index else ''}{kind if isinstance(kind, Constant) else f'a{index}'}"
                     for index, kind in enumerate(self.parameters)]
        return [f"static {self.result} call_{self.name}({', '.join(declared) or 'void'}) "
                f"{{ return {self.name}(", *arguments, "); }"]


class Constant(str):
    """An argument that must be known when compiling."""


ONE = Constant(1)


def preprocessed(config, header):
    return toolchain.call(toolchain.tool("clang"), f"--target={config.triple}", "-nostdlibinc",
                          *config.clang_flags.split(), "-E", "-dD", "-P", "-include", header,
                          "-x", "c", "/dev/null").stdout


def header_text(header):
    folder = toolchain.call(toolchain.tool("clang"), "-print-resource-dir").stdout.strip()
    return Path(folder, "include", header).read_text(encoding="utf-8")


def split(parameters):
    return [part.strip() for part in parameters.split(",") if part.strip() not in ("", "void")]


def without_name(parameter):
    return re.sub(r"(?<=[ *])\w+$", "", parameter).strip()


def neon_functions(config, header):
    text = preprocessed(config, header)
    for result, name, parameters in re.findall(r"^static .*\)\)\) (\w+) (v\w+)\((.*)\) \{", text, re.M):
        yield Function(name, result, [without_name(part) for part in split(parameters)])
    # A macro copies each argument but its pointer, which comes first, and its constants.
    for name, parameters, body in re.findall(r"^#define (v\w+)\((.*?)\) (.*)", text, re.M):
        copies = {parameter: kind for kind, parameter in re.findall(r"(\w+) __\w+ = (__p\w+);", body)}
        result = re.search(r"(\w+) __ret\w*;", body)
        yield Function(name, result[1] if result else "void",
                       [copies.get(part, ONE if index else "void *")
                        for index, part in enumerate(split(parameters))])


def acle_macro_parameter(name, parameter):
    if parameter == "sysreg":
        return Constant("SYSTEM_REGISTER_64" if name.endswith("64") else "SYSTEM_REGISTER")
    if re.search(r"addr|ptr|^p$", parameter):
        return "void *"
    if re.search(r"^(x|v|metadata|__(value|size|mask|excluded)|value)$", parameter):
        return "float" if name.endswith("rf") else "double" if name.endswith("f64") else "long"
    return Constant(14) if parameter == "coproc" else ONE


def acle_functions(config, header):
    text, own = preprocessed(config, header), set(re.findall(r"\b__\w+(?=\()", header_text(header)))
    text = re.sub(r"__attribute__\(\((?:[^()]|\([^()]*\))*\)\)", "", text)
    for result, name, parameters in re.findall(r"^static __inline__ ([\w\s*]+?)\b(__\w+)\((.*?)\)", text, re.M | re.S):
        yield Function(name, " ".join(result.split()), [without_name(part) for part in split(parameters)])
    for name, parameters in re.findall(r"^void (__\w+)\((.*)\);", text, re.M):
        yield Function(name, "void", [Constant(15) for _ in split(parameters)])
    for name, parameters in re.findall(r"^#define (__[a-z]\w+)\((.*?)\)", text, re.M):
        if name in own:
            result = ("void *" if re.search(r"rsrp|(?<!exclude)_tag$", name) else "double" if "rsrf" in name else "long long")
            yields = re.search(r"sat|rsr|mrr?c|random|increment|get_tag|memset|exclude|ptrdiff", name)
            parameters = [acle_macro_parameter(name, part) for part in split(parameters)]
            yield Function(name, result if yields else "void",
                           parameters[:1] + ["void *"] if name.endswith("wsrp") else parameters)


def sve_functions(config, header):
    """An overloaded name stands for one of these, so it is not counted again."""
    for result, name, parameters in re.findall(r"^__ai .*\n(\w+) (sv\w+)\((.*)\);", header_text(header), re.M):
        kinds = [part.removesuffix(" op") for part in split(parameters)]
        # The header does not say which integers are constants: clang's errors do.
        yield Function(name, result, [ONE if kind.startswith("enum") else kind for kind in kinds])


HEXAGON_TYPES = {"Word32": "int", "UWord32": "unsigned", "Word64": "long long", "UWord64": "unsigned long long",
                 "Byte": "int", "Float32": "float", "Float64": "double", "Address": "void *"}


def hexagon_functions(config, header):
    defined = set(re.findall(r"^#define (Q6_\w+)", preprocessed(config, header), re.M))
    for result, name, parameters in re.findall(r"Prototype: (\S+) (\w+)\((.*)\)", header_text(header)):
        if name in defined:
            yield Function(name, HEXAGON_TYPES.get(result, result),
                           [Constant(8 if "_" in part else 1) if re.search(r" I[suSUm]\d", part)
                            else HEXAGON_TYPES.get(without_name(part), without_name(part))
                            for part in split(parameters)])


# For each header, what lists its functions, and what a program has before including it.
HEADERS = {
    "arm_neon.h": (neon_functions, ""),
    "arm_acle.h": (acle_functions, """
#ifdef __aarch64__
#define SYSTEM_REGISTER "tpidr_el0"
#define SYSTEM_REGISTER_64 "3:3:13:0:2"
#else
#define SYSTEM_REGISTER "cp15:0:c13:c0:2"
#define SYSTEM_REGISTER_64 "cp15:1:c14"
#endif"""),
    "arm_sve.h": (sve_functions, ""),
    "hexagon_protos.h": (hexagon_functions, ""),
    "hvx_hexagon_protos.h": (hexagon_functions, """
typedef long HVX_Vector __attribute__((vector_size(128), aligned(128)));
typedef long HVX_VectorPair __attribute__((vector_size(256), aligned(128)));
typedef HVX_Vector HVX_VectorPred;"""),
}

NEEDS_FEATURE = re.compile(r"target feature|unknown builtin|from a streaming function")
CLANG_RUNS = 10


def heed(function, argument, message):
    """Gives an argument the constant that clang's error asks for, if it asks for one. An error that
    points at the call concerns the last argument that could have caused it."""
    def last(test):
        return max((index for index, kind in enumerate(function.parameters) if test(kind)), default=-1)

    if "must be a constant" in message:
        guess, value = last(lambda kind: kind in ("uint64_t", "int32_t", "int")), 1
    elif found := re.search(r"value (-?\d+) is outside the valid range \[-?\d+, (\d+)\]", message):
        guess, value = last(lambda kind: kind == found[1]), found[2]
    elif found := re.search(r"(?:be the value|multiple of) (\d+)", message):
        guess, value = last(lambda kind: isinstance(kind, Constant)), found[1]
    else:
        return False
    index = argument if 0 <= argument < len(function.parameters) else guess
    if index >= 0:
        function.parameters[index] = Constant(value)
    return index >= 0


def listed(config, header):
    return {function.name: function for function in HEADERS[header][0](config, header)}


def compile_wrappers(config, header, functions, source, ir):
    """Drops from `functions` what clang refuses. Returns its reasons, by function, unless they are
    that another processor is needed."""
    preamble, refused = HEADERS[header][1], {}
    for _ in range(CLANG_RUNS):
        lines, owners = [*preamble.splitlines(), f"#include <{header}>"], {}
        for function in functions.values():
            for argument, line in enumerate(function.wrapper(), -1):
                lines.append(line)
                owners[len(lines)] = function, argument
        # Clang compiles static functions last, and then goes on after an error.
        lines.append(f"void *all[] = {{{', '.join(f'call_{name}' for name in functions)}}};\n")
        source.write_text("\n".join(lines), encoding="utf-8")
        done = toolchain.call(toolchain.tool("clang"), f"--target={config.triple}", *config.clang_flags.split(),
                              "-nostdlibinc", "-w", "-ferror-limit=0", "-fno-caret-diagnostics", "-fno-pic", "-O1",
                              "-S", "-emit-llvm", source, "-o", ir, check=False, timeout=1800)
        if not done.returncode:
            return refused
        for line, message in re.findall(rf"^{re.escape(str(source))}:(\d+):\d+: error: (.*)", done.stderr, re.M):
            function, argument = owners.get(int(line), (None, 0))
            if function and not heed(function, argument, message):
                if functions.pop(function.name, None) and not NEEDS_FEATURE.search(message):
                    refused[function.name] = message
    raise toolchain.Failure(f"clang does not compile {source}:\n{done.stderr[:2000]}")


def wrappers(config, header):
    """The IR of a `call_NAME` for each function that the configuration has, and the functions that
    clang refuses. Both are kept in the build folder until this file or clang changes."""
    version = toolchain.call(toolchain.tool("clang"), "--version").stdout
    key = Path(__file__).read_bytes() + f"{version}{config.triple}{config.clang_flags}".encode()
    folder = toolchain.BUILD / "tests/header-cache"
    stem = folder / f"{Path(header).stem}-{config.name}-{hashlib.sha256(key).hexdigest()[:12]}"
    source, ir, refusals = (Path(f"{stem}.{suffix}") for suffix in ("c", "ll", "json"))
    if not refusals.exists():
        os.makedirs(folder, exist_ok=True)
        refused = compile_wrappers(config, header, listed(config, header), source, ir)
        refusals.write_text(json.dumps(refused), encoding="utf-8")
    return ir.read_text(encoding="utf-8"), json.loads(refusals.read_text(encoding="utf-8"))
