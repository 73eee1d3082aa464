"""Steps that rebuild a whole structure, such as a multi-controlled gate, before anything is unrolled."""
