import pytest

from facesieve.core.history import Step, UndoStack


def push(stack, values, value):
    values.append(value)
    stack.record(Step(f"adding {value}", values.pop, lambda: values.append(value)))


def test_a_macro_is_one_step_and_may_nest():
    stack, values = UndoStack(), []
    push(stack, values, 1)
    with stack.macro("outer"):
        push(stack, values, 2)
        with stack.macro("inner"):
            push(stack, values, 3)
    with stack.macro("empty"):
        pass
    assert [step.title for step in stack.done] == ["adding 1", "outer"]
    stack.undo()
    assert values == [1]
    stack.redo()
    assert values == [1, 2, 3]


def test_a_step_that_raises_does_not_hold_up_the_rest_of_its_macro():
    stack, values = UndoStack(), []
    with stack.macro("both"):
        push(stack, values, 1)
        stack.record(Step("failing", lambda: 1 / 0, int))
    with pytest.raises(ZeroDivisionError):
        stack.undo()
    assert (values, stack.done, len(stack.undone)) == ([], [], 1)
