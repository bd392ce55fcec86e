"""IR of one function that is large in one respect, to show how time and memory grow."""


def instructions(count):
    lines = ["define i32 @f(ptr %p, i32 %v0) {"]
    for i in range(count // 4):
        lines += [f"  %p{i} = getelementptr i32, ptr %p, i32 {i % 1000}",
                  f"  %x{i} = load volatile i32, ptr %p{i}",
                  f"  %m{i} = mul i32 %x{i}, %v{i}",
                  f"  %v{i + 1} = xor i32 %m{i}, %v{max(i - 7, 0)}"]
    return "\n".join([*lines, f"  ret i32 %v{count // 4}", "}", ""])


def blocks(count):
    """A chain of conditional calls."""
    lines = ["declare i32 @g(i32)", "define i32 @f(i32 %v0) {", "  br label %b0", "b0:"]
    for i in range(count // 2):
        lines += [f"  %c{i} = icmp slt i32 %v{i}, {i % 200}",
                  f"  br i1 %c{i}, label %t{i}, label %b{i + 1}",
                  f"t{i}:", f"  %r{i} = call i32 @g(i32 %v{i})", f"  br label %b{i + 1}",
                  f"b{i + 1}:", f"  %v{i + 1} = phi i32 [%v{i}, %b{i}], [%r{i}, %t{i}]"]
    return "\n".join([*lines, f"  ret i32 %v{count // 2}", "}", ""])


def cases(count):
    """A switch whose values are dense in places, and whose cases meet in a phi."""
    table = "\n".join(f"    i32 {i + i // 50 * 1000}, label %c{i}" for i in range(count))
    bodies = "".join(f"c{i}:\n  %r{i} = call i32 @g(i32 {i})\n  br label %end\n" for i in range(count))
    inputs = "".join(f", [%r{i}, %c{i}]" for i in range(count))
    return (f"declare i32 @g(i32)\ndefine i32 @f(i32 %x) {{\nentry:\n  switch i32 %x, label %end [\n{table}]\n"
            f"{bodies}end:\n  %r = phi i32 [0, %entry]{inputs}\n  ret i32 %r\n}}\n")


LARGEST = {instructions: 1_000_000, blocks: 100_000, cases: 100_000}
