"""Everything that steers XLA: the choice by backend, hints for fusion and layout, devices and hosts."""
