"""Everything that is known about the files of earlier releases. The rest of `storage` returns today's format.

Format 1 came before learners were apart from their play. Format 3 began to record the config in summaries and
checkpoints. Format 4 replaced Orbax's files with NumPy's.
"""
