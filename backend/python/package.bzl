"""Rules for the Python package and its extensions."""

load("@rules_cc//cc:defs.bzl", "cc_binary")

def python_extension(name, deps, **kwargs):
    """A nanobind module on the C ABI, which exports its init function alone."""
    exports = "//backend/python:extension.lds"
    cc_binary(
        name = name,
        linkopts = ["-Wl,--version-script=$(location %s)" % exports],
        linkshared = True,
        deps = deps + [exports, "//backend/api:treefold", "@nanobind"],
        **kwargs
    )

def _python_package_impl(ctx):
    # An action of its own, so that a change to a Python file does not repeat it.
    binaries = ctx.actions.declare_directory(ctx.label.name + "_binaries")
    inputs = [ctx.file._bundle, ctx.file.library] + ctx.files.extensions
    ctx.actions.run(
        executable = ctx.file._python,
        arguments = [ctx.file._bundle.path, binaries.path] + [file.path for file in inputs[1:]],
        inputs = inputs,
        outputs = [binaries],
        mnemonic = "BundleLibraries",
    )

    folder = ctx.actions.declare_directory(ctx.label.name)
    commands = ["cp -rL --no-preserve=mode %s %s/treefold" % (binaries.path, folder.path)]
    for file in ctx.files.srcs:
        path = file.short_path.removeprefix(ctx.label.package + "/")
        commands.append("install -D -m 644 %s %s/%s" % (file.path, folder.path, path))
    ctx.actions.run_shell(
        command = " && ".join(commands),
        inputs = ctx.files.srcs + [binaries],
        outputs = [folder],
        mnemonic = "PythonPackage",
    )
    return [DefaultInfo(files = depset([folder]), runfiles = ctx.runfiles([folder]))]

python_package = rule(
    _python_package_impl,
    doc = "A folder for PYTHONPATH that holds treefold/, and needs nothing from the toolchain.",
    attrs = {
        "extensions": attr.label_list(allow_files = True),
        "library": attr.label(allow_single_file = True),
        "srcs": attr.label_list(allow_files = True, doc = "Files under treefold/, generated or not."),
        "_bundle": attr.label(default = "//tools:bundle.py", allow_single_file = True),
        "_python": attr.label(default = "@toolchain//:python", allow_single_file = True),
    },
)
