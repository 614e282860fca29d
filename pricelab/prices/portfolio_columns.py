"""The columns that a portfolio's prices have in place of a high and a low. They survive saving to any file."""

MEMBERS_RANGE = "members' range, %"
TRADED_SHARE = "traded share"  # of the portfolio's volatility, whose members have a close on that date
NEXT_DAY_SCALE = "next-day scale"  # above 1 while a member has yet to catch up on the days that it was closed
NEXT_DAY_MEAN = "next-day mean, %"  # the expected part of that catching up
PORTFOLIO_COLUMNS = (MEMBERS_RANGE, TRADED_SHARE, NEXT_DAY_SCALE, NEXT_DAY_MEAN)
