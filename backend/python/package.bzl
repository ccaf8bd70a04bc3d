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

def _path_in_package(file):
    repository = "../%s/" % file.owner.workspace_name
    return file.short_path.removeprefix(repository).removeprefix(file.owner.package + "/")

def _install_command(file, path, version_file):
    if file.extension != "in":
        return "install -D -m 644 %s %s" % (file.path, path)
    version = """$(sed -n 's/^__version__ = "\\(.*\\)"/\\1/p' %s)""" % version_file.path
    fill_in = 'sed "s/@VERSION@/%s/" %s' % (version, file.path)
    return "%s | install -D -m 644 /dev/stdin %s" % (fill_in, path.removesuffix(".in"))

def _python_sources_impl(ctx):
    folder = ctx.actions.declare_directory(ctx.label.name)
    files = {
        place + _path_in_package(file): file
        for target, place in ctx.attr.folders.items()
        for file in target.files.to_list()
    }
    commands = [_install_command(file, folder.path + "/" + path, files["treefold/__init__.py"]) for path, file in files.items()]
    ctx.actions.run_shell(command = " && ".join(commands), inputs = files.values(), outputs = [folder], mnemonic = "PythonSources")
    return [DefaultInfo(files = depset([folder]))]

python_sources = rule(
    _python_sources_impl,
    doc = "A folder that holds treefold/, without its binaries.",
    attrs = {
        "folders": attr.label_keyed_string_dict(
            allow_files = True,
            doc = "{files: where their Bazel package goes}. One named *.in is a template, which gets the version.",
        ),
    },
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
    ctx.actions.run_shell(
        command = 'cp -rL --no-preserve=mode "$1/treefold" "$3" && cp -rLT --no-preserve=mode "$2" "$3/treefold"',
        arguments = [ctx.file.sources.path, binaries.path, folder.path],
        inputs = [ctx.file.sources, binaries],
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
        "sources": attr.label(allow_single_file = True),
        "_bundle": attr.label(default = "//tools:bundle.py", allow_single_file = True),
        "_python": attr.label(default = "@toolchain//:python", allow_single_file = True),
    },
)
