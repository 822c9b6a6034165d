"""Operations on pictures that several methods share."""
