"""The paper's method: posture, codebook, pyramid, SVM."""
