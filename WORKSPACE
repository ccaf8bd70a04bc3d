workspace(name = "treefold")

load("//third_party:offline.bzl", "offline_stubs")

offline_stubs()

load("//third_party:repositories.bzl", "treefold_repositories")

treefold_repositories()

load("//third_party:python_repositories.bzl", "python_repositories")

python_repositories()

load("//third_party/toolchains:compilers.bzl", "compiler_repositories")

compiler_repositories()

register_toolchains("//third_party/toolchains:all")
