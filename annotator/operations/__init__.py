"""One synchronous function per use case: `operation(corpus, options, task) -> result`.

The command line, the API and the window only gather the arguments and show the result. An
operation that writes files does so through `project.outputs.OutputTransaction`.
"""
