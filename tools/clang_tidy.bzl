"""Runs clang-tidy on each C++ source as a build action, so that Bazel caches the verdicts."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("//third_party/toolchains:compilers.bzl", "GCC_ONLY")

# Generated kernels differ only in their function, and these reach every driver.
_GENERATED = ["ArgMax.cc", "Softmax.cc", "Standardize.cc", "arithmetic.cc", "map_cpu_arithmetic_table.cc", "reduce_cpu_gradients_table.cc"]

def _flags(target, ctx):
    context = target[CcInfo].compilation_context
    prefix = find_cpp_toolchain(ctx).compiler_executable.removesuffix("/bin/gcc")
    flags = ctx.actions.args()
    flags.add("--gcc-toolchain=" + prefix)
    flags.add_all(ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts)
    flags.add_all([flag for flag in ctx.rule.attr.copts if not flag.startswith(GCC_ONLY)])
    flags.add_all(context.defines, format_each = "-D%s")
    flags.add_all(ctx.rule.attr.local_defines, format_each = "-D%s")
    flags.add_all(context.quote_includes, before_each = "-iquote")
    flags.add_all(context.includes, before_each = "-I")
    flags.add_all(context.system_includes, before_each = "-isystem")
    return flags

def _clang_tidy_impl(target, ctx):
    if not ctx.rule.kind.startswith("cc_") or "no-clang-tidy" in ctx.rule.attr.tags:
        return []
    inputs = depset(
        ctx.rule.files.srcs + [ctx.file._config],
        transitive = [target[CcInfo].compilation_context.headers],
    )
    stamps = []
    for source in ctx.rule.files.srcs:
        if source.extension != "cc" or not (source.is_source or source.basename in _GENERATED):
            continue
        stamps.append(ctx.actions.declare_file("%s.tidy/%s.ok" % (target.label.name, source.short_path)))
        ctx.actions.run_shell(
            command = 'log=$1; shift; "$@" >"$log" 2>&1 || { cat "$log"; exit 1; }',
            arguments = [
                stamps[-1].path,
                ctx.attr.clang_tidy,
                "--quiet",
                "--config-file=" + ctx.file._config.path,
                source.path,
                "--",
                _flags(target, ctx),
            ],
            inputs = inputs,
            outputs = stamps[-1:],
            mnemonic = "ClangTidy",
            progress_message = "clang-tidy " + source.short_path,
        )
    return [OutputGroupInfo(clang_tidy = stamps)]

clang_tidy = aspect(
    _clang_tidy_impl,
    attrs = {
        "clang_tidy": attr.string(doc = "The program's path."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
