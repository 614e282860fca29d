import pytest

from pricelab.papers.ledger import Measured, judge


@pytest.mark.parametrize(
    ("published", "measured", "judged"),
    [
        ("10.0", Measured(10.29, standard_error=0.1), ("10.29", "0.3", "reproduced")),
        ("10.0", Measured(10.31, standard_error=0.1), ("10.31", "0.3", "close")),
        ("-10.0", Measured(-9.5), ("-9.50", "0.05", "close")),
        ("-10.0", Measured(-9.49), ("-9.49", "0.05", "not reproduced")),
        ("251", Measured(250), ("250", "0.5", "close")),
        ("0.123", Measured(0.12344), ("0.1234", "0.0005", "reproduced")),
        ("0.1234", Measured(0.12344), ("0.1234", "5e-05", "reproduced")),
    ],
)
def test_half_a_printed_digit_or_three_standard_errors_is_a_match_and_5_percent_is_close(published, measured, judged):
    assert judge(published, measured) == judged
