"""Games in, statistics out; the report only draws them."""
