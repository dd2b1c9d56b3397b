# Two searches that halve the reference again and again, and so keep only a few rows at a time.

cdef int measure(Text* text, Py_ssize_t m, Py_ssize_t n) except -1 nogil:
    """Fill in the lengths and the ends of branches, and refuse choices that do not balance."""
    cdef int64_t fewest[MAX_DEPTH]
    cdef int64_t most[MAX_DEPTH]
    cdef Py_ssize_t close[MAX_DEPTH]
    cdef Py_ssize_t end[MAX_DEPTH]
    cdef Py_ssize_t i, top = -1
    cdef uint32_t step
    text.fewest[m] = text.most[m] = 0
    for i in range(m - 1, -1, -1):
        step = text.ref[i]
        text.fewest[i] = text.fewest[i + 1] + (step < OPTIONAL)
        text.most[i] = text.most[i + 1] + (step < OPEN) + n * (step == WILDCARD)
        if step == CLOSE and top + 1 < MAX_DEPTH:
            top += 1
            fewest[top], most[top], close[top], end[top] = FAR, 0, i, i
        elif (step == OPEN or step == NEXT) and top >= 0:
            fewest[top], most[top] = min(fewest[top], text.fewest[i]), max(most[top], text.most[i])
            text.ends[i], end[top] = end[top], i
            if step == NEXT:
                text.fewest[i], text.most[i] = text.fewest[close[top]], text.most[close[top]]
            else:
                text.fewest[i], text.most[i] = fewest[top], most[top]
                top -= 1
        elif OPEN <= step <= CLOSE or step > NOTHING:
            top = 0
            break
    if top >= 0:
        with gil:
            raise ValueError(f"steps must be known, and choices balanced within {MAX_DEPTH} levels")
    return 0


cdef Py_ssize_t halve(
    const Text* text, Py_ssize_t start, Py_ssize_t stop, bint at_choices
) noexcept nogil:
    """A step near the middle that is outside every choice, or `start` if there is none."""
    cdef Py_ssize_t i = start, best = start
    cdef bint after_choice
    while i < stop and 2 * best < start + stop:
        after_choice = text.ref[i] == OPEN
        while after_choice and text.ref[i] != CLOSE:
            i = text.ends[i]
        i += 1
        if i < stop and (not at_choices or after_choice or text.ref[i] == OPEN):
            if best == start or 2 * i - start - stop < start + stop - 2 * best:
                best = i
    return best


cdef inline Goal cell_goal(
    const Work* work, Py_ssize_t i, Py_ssize_t j, int64_t bound
) noexcept nogil:
    return Goal(i, j, 0, work.gap * j, -work.gap * j, bound)


cdef Goal row_goal(const Work* work, Py_ssize_t i, const Row* row, int64_t bound) noexcept nogil:
    """The goal of meeting a row that was swept from the other end."""
    cdef Goal goal = Goal(i, work.n - row.lo, FAR, FAR, FAR, bound)
    cdef Py_ssize_t j
    for j in range(row.lo, row.hi + 1):
        goal.least = min(goal.least, at(row, j))
        goal.least_rising = min(goal.least_rising, at(row, j) + work.gap * (work.n - j))
        goal.least_falling = min(goal.least_falling, at(row, j) - work.gap * (work.n - j))
    return goal


cdef int first_row(Work* work, const Text* text, int64_t bound, Row* row) except -1 nogil:
    cdef Goal goal = cell_goal(work, work.m, work.n, bound)
    cdef int64_t* cells = begin(work, 0, min(work.n, work.reach))
    cdef Py_ssize_t j = 0
    cells[0] = 0
    while j < work.n and alive(work, text, &goal, 0, j, cells[j]):
        cells[j + 1] = cells[j] + gap_price(work, text.hyp[j])
        j += 1
    return finish(work, row, j)


cdef Py_ssize_t best_branch(
    Work* work, Py_ssize_t i, const Row* before, const Row* after, Goal* goal, Row* room
) except -1 nogil:
    """The step that opens the first cheapest branch of a choice. Lowers the bound to its cost.

    `after` is the backward row at the end of the choice, or NULL if the goal is one cell.
    """
    cdef const Text* text = &work.forwards
    cdef Py_ssize_t j, best = i
    cdef int64_t cost, least = FAR
    while text.ref[i] != CLOSE:
        copy(work, before, room)
        sweep(work, text, goal, i + 1, text.ends[i], room, room + 1)
        cost = FAR if after else at(room, goal.last_column)
        for j in range(room.lo, room.hi + 1 if after else 0):
            cost = min(cost, at(room, j) + at(after, work.n - j))
        if cost < least:
            best, least, goal.bound = i, cost, min(cost, goal.bound)
        i = text.ends[i]
    work.taken[best] = True
    return best


cdef int64_t choose(
    Work* work, Py_ssize_t start, Py_ssize_t stop, Row* before, const Row* after, int64_t bound,
    Row* room,
) except -1 nogil:
    """Settle each choice in turn on the first branch by which the fewest edits can still be had.

    `before` holds the costs from the start by the branches taken, and is moved on to `stop`.
    `after` holds those from `stop` to the end, by any branches. Returns a bound that is no higher.
    """
    cdef const Text* text = &work.forwards
    cdef Py_ssize_t i = halve(text, start, stop, True)
    cdef Goal goal
    if i > start:
        goal = row_goal(work, work.m - start, before, bound)
        copy(work, after, room)
        sweep(work, &work.backwards, &goal, work.m - stop, work.m - i, room, room + 1)
        bound = choose(work, start, i, before, room, bound, room + 1)
        return choose(work, i, stop, before, after, bound, room)
    goal = row_goal(work, stop, after, bound)
    if start < stop and text.ref[start] == OPEN:
        i = best_branch(work, start, before, after, &goal, room)
        return choose(work, i + 1, text.ends[i], before, after, goal.bound, room)
    if stop < work.m:
        sweep(work, text, &goal, start, stop, before, room)
    return bound


cdef inline void note(Work* work, int kind, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    work.moves -= 3
    work.moves[0], work.moves[1], work.moves[2] = kind, i, j


cdef Py_ssize_t walk(
    Work* work, Py_ssize_t start, Py_ssize_t stop, const Row* before, Py_ssize_t j, int64_t bound,
    Row* room,
) except -1 nogil:
    """Note the moves back from column `j` at `stop`, and return their column at `start`."""
    if start == stop:
        return j
    cdef const Text* text = &work.forwards
    cdef Goal goal = cell_goal(work, stop, j, bound)
    cdef Py_ssize_t i = halve(text, start, stop, False)
    if i == start and text.ref[i] == OPEN:
        i = best_branch(work, start, before, NULL, &goal, room)
        return walk(work, i + 1, text.ends[i], before, j, goal.bound, room)
    copy(work, before, room)
    sweep(work, text, &goal, start, stop if i == start else i, room, room + 1)
    if i == start:
        return walk_step(work, i, before, room, j)
    j = walk(work, i, stop, room, j, bound, room + 1)
    return walk(work, start, i, before, j, min(bound, at(room, j)), room)


cdef Py_ssize_t walk_step(
    Work* work, Py_ssize_t i, const Row* above, const Row* row, Py_ssize_t j
) noexcept nogil:
    cdef uint32_t new, step = work.forwards.ref[i]
    cdef int64_t cost = at(row, j)
    cdef bint can_go_down, can_insert
    if step == WILDCARD:
        while j and at(above, j) != cost:
            j -= 1
            note(work, ABSORPTION, i, j)
        return j
    while j:
        new, cost = work.forwards.hyp[j - 1], at(row, j)
        if rounded(work, across(work, step, new, at(above, j - 1), cost)) == cost:
            note(work, MATCH if step % OPTIONAL == new else SUBSTITUTION, i, j - 1)
            return j - 1
        can_go_down = rounded(work, at(above, j) + down_price(work, step)) == cost
        can_insert = rounded(work, at(row, j - 1) + gap_price(work, new)) == cost
        if can_go_down and (work.deletion_first or not can_insert):
            break
        j -= 1
        note(work, INSERTION, i + 1, j)
    if step < OPEN:
        note(work, DELETION if step < OPTIONAL else OMISSION, i, j)
    return j
