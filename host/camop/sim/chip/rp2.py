"""The part of MicroPython's `rp2` that the firmware uses. It runs the PIO program, cycle by cycle."""

from ticks import Chip, output


class PIO:
    OUT_LOW = 2
    SHIFT_RIGHT = 1


class Instruction:
    def __init__(self, name, operands):
        self.name, self.operands, self.cycles = name, operands, 1

    def delay(self, cycles):
        self.cycles += cycles


def asm_pio(*, set_init, out_init, out_shiftdir):
    def assemble(function):
        code, labels = [], {}

        def emitter(name):
            def emit(*operands):
                code.append(Instruction(name, operands))
                return code[-1]

            return emit

        names = function.__globals__
        names.update({name: emitter(name) for name in ("pull", "out", "mov", "set", "jmp")})
        names.update({name: name for name in ("pins", "x", "y", "osr", "x_dec", "y_dec")})
        names["label"] = lambda name: labels.update({name: len(code)})
        function()
        return code, labels

    return assemble


class StateMachine:
    def __init__(self, unit, program, *, freq, set_base, out_base):
        self.code, self.labels = program
        self.cycle_us = 1000000 // freq
        self.pins = {"set": set_base.number, "out": out_base.number}
        self.running = False
        self.pulled_at = self.free_at = 0

    def active(self, on):
        self.running = bool(on)

    def tx_fifo(self):
        return int(self.pulled_at > Chip.now)

    def put(self, word):
        """Run from `pull` to the end of the program, where it wraps round to wait again."""
        time = self.pulled_at = max(Chip.now, self.free_at)
        registers, counter = {}, 0
        while self.running and counter < len(self.code):
            step = self.code[counter]
            counter += 1
            if step.name == "pull":
                registers["osr"] = word
            elif step.name == "jmp":
                register, goal = step.operands[0][0], self.labels[step.operands[1]]
                if goal == counter - 1:  # a wait on the spot, done at once
                    time += registers[register] * step.cycles * self.cycle_us
                elif registers[register]:
                    registers[register] -= 1
                    counter = goal
            else:
                destination, value = step.operands
                if step.name == "out":
                    registers["osr"], value = divmod(registers["osr"], 1 << value)
                elif step.name == "mov":
                    value = registers[value]
                if destination == "pins":
                    output(self.pins[step.name], value, time)
                else:
                    registers[destination] = value
            time += step.cycles * self.cycle_us
        self.free_at = time
