"""Teams of discs on a plane, after Agarwal, Kumar and Sycara 2019 (arXiv 1906.01202)."""
