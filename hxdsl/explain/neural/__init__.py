"""From selected labels down to features, by the verifier or by SHAP."""
