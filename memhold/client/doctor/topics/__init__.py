"""Further checks, found by module: each defines `checks(context: DoctorContext) -> Iterator[Check]`.

They run in the order of their names, also when the server is down. An error that one raises is reported as its failure.
"""
