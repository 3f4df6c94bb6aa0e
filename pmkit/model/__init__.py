"""What a user describes: passes, a program, the rules of a release, and a pipeline of them."""
