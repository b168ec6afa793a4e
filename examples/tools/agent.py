"""An agent that calls two tools in order: it looks up a price, then converts it."""

import re

import evalign

EURO_PRICES = {"helmet": 80.0, "lock": 25.0, "pump": 18.0}
PER_EURO = {"USD": 1.25, "GBP": 0.8, "EUR": 1.0}


@evalign.step
def look_up_price(product: str) -> dict:
    return {"product": product, "euros": EURO_PRICES[product]}


@evalign.step
def convert(euros: float, currency: str) -> dict:
    return {"amount": round(euros * PER_EURO[currency], 2), "currency": currency}


def shop_assistant(question: str) -> str:
    words = re.findall(r"\w+", question)
    product = next((word for word in words if word in EURO_PRICES), None)
    if product is None:
        return "We do not sell that."
    currency = next((word for word in words if word in PER_EURO), "EUR")
    price = convert(look_up_price(product)["euros"], currency)
    return f"A {product} costs {price['amount']:.2f} {currency}."


def hasty_assistant(question: str) -> str:
    """A worse version to compare with: it never converts."""
    return shop_assistant(re.sub("USD|GBP", "EUR", question))
