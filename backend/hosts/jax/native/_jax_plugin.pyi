cpu_handler: object
cuda_handler: object

def count_declined(op: str, reason: str, /) -> None: ...
