"""Loading the compiled code ahead of its first use."""


def load_kernels() -> None:
    """Import every compiled module that an upload, a prediction or an analysis with the default methods needs.

    Importing a kernel compiles it or reads it from numba's cache, which takes seconds. A server calls this at its
    start, so that no request waits. It loads numba, but not torch.
    """
    import kinetune_ml.features.coarse
    import kinetune_ml.features.motion
    import kinetune_ml.methods.novelty.kernel
    import kinetune_ml.methods.ridge.kernel
    import kinetune_ml.reading.kernel
    import kinetune_ml.sessions.analysis
    import kinetune_ml.sessions.mix_ups  # noqa: F401
