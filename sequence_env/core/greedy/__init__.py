"""The yardstick bot. Strength is measured against it, so what it plays must never change."""
