def fine(days, rate):
    owed = 0
    for _ in range(days):
        owed += rate
    return owed
