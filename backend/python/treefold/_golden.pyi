class Vector:
    """The digest that an op must give on the inputs of a recipe."""

    @property
    def op(self) -> str: ...
    @property
    def parameter(self) -> float | None: ...
    @property
    def dtype(self) -> str: ...
    @property
    def recipe(self) -> str: ...
    @property
    def digest(self) -> int: ...

class Device:
    """It is usable until the next one is opened."""

    def digest(self, vector: Vector, /) -> int:
        """Of what this device returns for the vector's inputs."""

def vectors() -> list[Vector]: ...
def gpu_names() -> list[str]:
    """By ordinal. Raises RuntimeError if there is a driver and it fails."""

def open_cpu(target: str, /) -> Device:
    """Makes `target` the instruction set of the whole process."""

def open_gpu(ordinal: int, /) -> Device: ...
