"""The methods that embed terms over time: `base` has their protocol, and `registry` lists them."""
