"""What the default policy weighs: the tasks on hand, what an answer is worth, the money left and the crowd."""
